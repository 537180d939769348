# Each scheduled run adds n conversations to out. The file is read at the start of every run.
domain: shop
n: 1000
out: runs/shop
base_url: http://vllm:8000/v1
api_key_env: VLLM_API_KEY

min_yield: 0.5
min_coverage: 0.9
max_scripted_share: 0.3

schedule:
  until: 50000
  # publish: {dataset: ORG/NAME}
