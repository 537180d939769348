"""The ways in which an agent's prose can be wrong. `prose_checks` gives them their names and severities."""
