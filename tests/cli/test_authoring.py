"""`check` and `init`."""

import json

import yaml

import turnwright

OFFLINE = ["--embedding-model", "none"]
SOURCE = """\
class Vault:
    def __init__(self): self.open = False
    def turn_dial(self, combination: str):
        if combination != str(7 * 111):
            raise ValueError("Wrong combination.")
        self.open = True
    def ring_bell(self): pass
    def get_weight(self): return 1 / 0
    def store(self, *things): pass
"""


def test_the_hints_that_check_gives_make_the_tools_reachable(cli, tmp_path):
    (tmp_path / "vault.py").write_text(SOURCE)
    document = json.loads(cli("check", "vault.py:Vault", "--json", *OFFLINE).stdout)
    assert [tool["function"]["name"] for tool in document["tools"]] == [*document["tokens"]]
    assert document["notes"][0].startswith("store is skipped")
    lines = [one["hint"] for one in document["unreachable"]]
    assert lines == [
        "turn_dial: {examples: {combination: [...]}}",
        "ring_bell: {acts: true}",
        "get_weight: {skip: true}",
    ]
    tools = yaml.safe_load("\n".join(lines).replace("...", "'777'"))
    fixed = turnwright.check("vault.py:Vault", hints={"tools": tools}, embedding_model="none")
    assert (fixed["unreachable"], [*fixed["tokens"]]) == ([], ["turn_dial", "ring_bell"])


def test_a_new_folder_previews_and_checks_clean(cli, tmp_path):
    assert cli("init", "my gym").exit_code == 0
    for source in ("my gym", "my gym/recipe.yaml"):
        assert (
            len(json.loads(cli("preview", source, "--model", "none", "--json", *OFFLINE).stdout)["conversations"]) == 3
        )
    report = cli("check", "my gym", *OFFLINE).stdout
    assert "Tasks reach 3 of 3 tools" in report and "policy" not in report

    with (tmp_path / "my gym" / "policy.md").open("a") as policy:
        policy.write("- Never book a class on a holiday.\n")
    assert "Never book a class on a holiday." in cli("check", "my gym", *OFFLINE).stdout
    again = cli("init", "my gym")
    assert (again.exit_code, "not an empty folder" in again.stderr) == (2, True)
