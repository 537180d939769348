"""Any domain under other names, with tools and fields added and removed. See docs/synthesis.md."""
