import json

import pytest

from harness import CART_RULES, CIRCLE_RULES, Site, public

TRAIN = "train --steps 10 --env"


@pytest.fixture(scope="module")
def stocked(tmp_path_factory, keys):
    with Site(tmp_path_factory.mktemp("stocked")) as site:
        client = site.client()
        client.experts.add("ann", public(keys["ann"]))
        client.rules.sign(client.rules.push("circle", CIRCLE_RULES), keys["ann"])
        client.rules.push("cart", CART_RULES)
        site.write("bad.rules", CIRCLE_RULES.replace("x > 0.5", "z > 0.5"))
        site.write("blank", "")
        site.write("two.pub", public(keys["bob"]) + public(keys["cat"]))
        site.write("empty.csv", "x,y,action\n")
        site.write("good.csv", "x,action\n1,a\n2,b\n")
        site.write("continuous.csv", "x,action\n" + "".join(f"{n},{n / 7}\n" for n in range(200)))
        yield site


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("rules push bad.rules --name bad", ["bad.rules, line 3, column 4"]),
        ("rules push absent.rules --name bad", ["absent.rules"]),
        ("rules predict circle@1 --state 1", ["1 values", "x,y"]),
        ("rules predict circle@1 --state 1,fast", ["fast"]),
        ("rules sign circle@1 --key absent --yes", ["absent"]),
        ("experts add bob good.csv", ["not an SSH public key"]),
        ("induce empty.csv", ["empty.csv"]),
        ("induce continuous.csv", ["--action-bins"]),
        ("induce good.csv --algorithm c45", ["c45", "ripper"]),
        ("induce good.csv --name a/b/c", ["not a valid name"]),
        ("induce good.csv -o nowhere/out.rules", ["nowhere"]),
        (f"{TRAIN} CartPole-v1 --rules circle@1", ["x, y", "pole_angle"]),
        (f"{TRAIN} CartPole-v1 --rules cart@1", ["draft", "rules sign"]),
        (f"{TRAIN} Pendulum-v1", ["continuous"]),
        (f"{TRAIN} Cartpole-v1", ["did you mean CartPole-v1"]),
        (f"{TRAIN} CartPole-v1 --set learning_rat=1", ["learning_rate"]),
        (f"{TRAIN} CartPole-v1 --set gamma", ["KEY=VALUE"]),
        (f"{TRAIN} CartPole-v1 --env-set wind=3", ["wind"]),
        (f"{TRAIN} CartPole-v1 --advice loud", ["loud"]),
        (f"{TRAIN} CartPole-v1 --seed -1", ["--seed"]),
        ("evaluate policy-0123456789ab --env CartPole-v1", ["no policy"]),
        ("lineage nothing@1", ["no rule set nothing"]),
        ("lineage policy-70a48", ["not a whole id"]),
        ("induce good.csv -o ./good.csv", ["is the input"]),
        ("audit verify --head blank", ["not a head"]),
        ("audit verify --quorum 2", ["its folder"]),
        ("rules import export --quorum 5", ["--allowed-signers"]),
        ("rules verify export --allowed-signers blank", ["lists no signer"]),
        ("rules verify export --allowed-signers two.pub", ["lists no signer"]),
        ("experts add zed two.pub", ["several keys"]),
        ("runs show 12", ["no run"]),
    ],
)
def test_bad_input_gets_one_line_and_stores_nothing(stocked, command, said):
    before = stocked.client().audit.verify()
    line = stocked.refusal(*command.split())
    assert all(words in line for words in said), line
    assert stocked.client().audit.verify() == before


def test_with_json_a_failure_is_one_json_document(stocked):
    done = stocked.run("rules", "show", "nothing@1", "--json")
    assert (done.returncode, json.loads(done.stdout)["kind"]) == (1, "NotFound")


def test_check_and_diff_work_on_files_refs_traces_and_environments(stocked):
    stocked.write("wide.rules", CIRCLE_RULES.replace("x > 0.5", "x > 1.5") + "if x > 2 and x < 1 then up\n")
    stocked.write("walk.csv", "x,y,action\n1,0,left\n2,0,left\n0,1,down\n")
    changes = stocked.json("rules", "diff", "circle@1", "wide.rules", "--trace", "walk.csv")
    assert (changes["changed"], changes["changes"][0]["old"]) == (1, "left")
    assert "-if x > 0.5 then left" in stocked.text("rules", "diff", "circle@1", "wide.rules")
    assert "line 7" in stocked.run("rules", "check", "wide.rules").stdout
    review = stocked.json("rules", "check", "circle@1", "--trace", "walk.csv", "--env", "handrail/Circle-v0")
    assert review["support"]["fidelity"] == 1 and review["return"] > 190


def test_writing_over_a_file_keeps_the_old_one(stocked):
    stocked.write("mine.rules", "# Edits that were never pushed.")
    for _ in range(2):
        stocked.json("rules", "show", "circle@1", "-o", "mine.rules")
    kept = {path.name: path.read_text() for path in stocked.folder.glob("mine.rules*")}
    assert kept == {"mine.rules": CIRCLE_RULES, "mine.rules.1.bak": "# Edits that were never pushed."}


@pytest.mark.parametrize("form", [[], ["--json"]])
def test_all_that_verify_prints_serves_as_a_saved_head(stocked, form):
    stocked.write("head.txt", stocked.text("audit", "verify", *form))
    assert "passes through your saved head" in stocked.text("audit", "verify", "--head", "head.txt")
