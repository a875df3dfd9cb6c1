"""Signatures against the real OpenSSH, and exports that were tampered with."""

import shutil
import subprocess

import pytest

from handrail.errors import Conflict, InvalidInput, NotApproved, Tampered
from handrail.signed import SignedRules, statement_of
from handrail.trust import Statement, Trust
from harness import CIRCLE_RULES, Site, eventually, make_key, program, public, stop


@pytest.fixture(scope="module")
def origin(tmp_path_factory, keys):
    with Site(tmp_path_factory.mktemp("origin")) as site:
        for person in ("ann", "bob"):
            site.client().experts.add(person, public(keys[person]))
        yield site


@pytest.fixture
def export(origin, keys, tmp_path):
    """A version that ann and bob signed."""
    rules = origin.client().rules
    ref = rules.push("circle", CIRCLE_RULES.replace("\n", "\r\n")).ref
    for person in ("ann", "bob"):
        rules.sign(ref, keys[person])
    rules.export(ref, tmp_path / "export")
    return tmp_path / "export"


def listing(keys, **owners):
    return "".join(f"{name} {public(keys[owner])}" for name, owner in owners.items())


def openssh(*arguments, data):
    return subprocess.run([program("ssh-keygen"), "-Y", *arguments], input=data, capture_output=True)


def test_the_signed_bytes_never_change():
    statement = Statement("ab" * 16, "lab/car", 3, "cd" * 32)
    expected = f"handrail-rules 1\nregistry {'ab' * 16}\nname lab/car\nversion 3\nsha256 {'cd' * 32}\n"
    assert statement.to_bytes() == expected.encode()
    assert Statement.parse(statement.to_bytes()) == statement


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa", "rsa"])
def test_signatures_pass_both_ways_with_ssh_keygen(origin, tmp_path, kind):
    client, key = origin.client(), make_key(tmp_path / "key", kind)
    client.experts.add(kind, public(key))
    theirs, ours = (client.rules.push(kind, CIRCLE_RULES) for _ in range(2))
    made = openssh("sign", "-n", "handrail-rules", "-f", key, data=statement_of(theirs).to_bytes())
    assert client.rules.add_signature(theirs.ref, made.stdout.decode()).status == "approved"

    client.rules.export(client.rules.sign(ours, key).ref, folder := tmp_path / "export")
    (signers := tmp_path / "allowed").write_text(f"{kind} {public(key)}")
    verify = (
        "verify",
        "-f",
        signers,
        "-I",
        kind,
        "-n",
        "handrail-rules",
        "-s",
        folder / f"signatures/{kind}.sig",
    )
    assert openssh(*verify, data=(folder / "statement.txt").read_bytes()).returncode == 0
    assert openssh(*verify, data=statement_of(theirs).to_bytes()).returncode != 0


def test_a_signature_made_for_another_purpose_is_refused(origin, keys):
    version = origin.client().rules.push("purpose", CIRCLE_RULES)
    made = openssh("sign", "-n", "git", "-f", keys["ann"], data=statement_of(version).to_bytes())
    for signature in (made.stdout.decode(), "", "not a signature"):
        with pytest.raises(Tampered):
            origin.client().rules.add_signature(version.ref, signature)


def test_the_command_shows_the_text_asks_and_takes_a_passphrase(origin, tmp_path):
    key = make_key(tmp_path / "key", passphrase="open sesame")
    origin.json("experts", "add", "pat", f"{key}.pub")
    version = origin.client().rules.push("asked", CIRCLE_RULES)
    sign = ("rules", "sign", version.ref, "--key", key)
    declined = origin.run(*sign, typed="n\n")
    assert declined.returncode and CIRCLE_RULES in declined.stderr and version.digest in declined.stderr
    assert "passphrase" in origin.refusal(*sign, "--yes", typed="wrong\n")
    assert "read it again" in origin.refusal(*sign, "--yes", "--digest", "0" * 64)
    assert origin.client().rules.get(version.ref).signatures == []
    assert origin.json(*sign, typed="y\nopen sesame\n")["status"] == "approved"


def test_a_key_that_only_the_agent_holds_can_sign(origin, tmp_path, monkeypatch):
    key, client = make_key(tmp_path / "key"), origin.client()
    client.experts.add("agent", public(key))
    ref = client.rules.push("agent", CIRCLE_RULES).ref
    monkeypatch.chdir(tmp_path)  # A socket's path must be short.
    monkeypatch.setenv("SSH_AUTH_SOCK", "agent")
    agent = subprocess.Popen([program("ssh-agent"), "-D", "-a", "agent"], stdout=subprocess.DEVNULL)
    try:
        eventually((tmp_path / "agent").exists)
        key.rename(hidden := tmp_path / "hidden")
        with pytest.raises(InvalidInput, match="ssh-add"):
            client.rules.sign(ref, f"{key}.pub")
        subprocess.run([program("ssh-add"), "-q", hidden], check=True)
        assert client.rules.sign(ref, f"{key}.pub").status == "approved"
    finally:
        stop(agent)


def test_verify_is_offline_takes_the_auditors_quorum_and_says_what_it_cannot_know(site, export, keys):
    verify = (
        "rules",
        "verify",
        export,
        "--allowed-signers",
        site.write("signers", listing(keys, a="ann", b="bob")),
    )
    result = site.json(*verify, "--quorum", 2)
    assert [signer["names"] for signer in result["signers"]] == [["a"], ["b"]]
    assert "revocations made after the export are unchecked" in site.text(*verify)
    assert "2 of the 3" in site.refusal(*verify, "--quorum", 3)
    assert "--allowed-signers" in site.refusal("rules", "verify", export)
    assert not site.home.path.exists()


@pytest.mark.parametrize(
    "owners",
    [
        {"ann": "ann", "anne": "ann"},
        {"ann": "ann", "Ann": "bob"},
        {"ann,boss": "ann", "bob,boss": "bob"},
        {"ann": "ann", "#bob": "bob"},
        {"ann": "ann", 'bob namespaces="git"': "bob"},
        {"ann": "ann", 'bob valid-before="20200101"': "bob"},
    ],
)
def test_what_is_not_two_allowed_people_makes_no_quorum_of_two(export, keys, owners):
    shutil.copy(export / "signatures/ann.sig", export / "signatures/again.sig")
    signed = SignedRules.read(export)
    assert signed.verify(Trust(listing(keys, **owners)))
    with pytest.raises(NotApproved, match="1 of the 2"):
        signed.verify(Trust(listing(keys, **owners), quorum=2))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("rules.rules", b"0.5", b"0.6"),
        ("rules.rules", b"\r\n", b"\n"),
        ("statement.txt", b"name circle", b"name square"),
        ("statement.txt", b"version ", b"version 1"),
        ("statement.txt", b"registry ", b"registry 0"),
        ("signatures", None, None),
    ],
)
def test_a_changed_export_is_refused_offline_and_on_import(origin, export, keys, file, old, new):
    if old is None:
        shutil.rmtree(export / file)
    else:
        (export / file).write_bytes((export / file).read_bytes().replace(old, new))
    before = origin.client().rules.list()
    with pytest.raises((Tampered, NotApproved)):
        SignedRules.read(export).verify(Trust(listing(keys, ann="ann")))
    with pytest.raises(Tampered):
        origin.client().rules.import_(export)
    assert origin.client().rules.list() == before


def test_an_import_keeps_its_identity_and_needs_local_trust(site, export, keys):
    statement = SignedRules.read(export).statement
    assert "experts add" in site.refusal("rules", "import", export)
    assert site.client().rules.list() == []
    signers = site.write("signers", listing(keys, ann="ann"))
    imported = site.json("rules", "import", export, "--allowed-signers", signers)
    assert (statement_of(imported), imported["status"]) == (statement, "draft")

    client = site.client()
    client.experts.add("ann", public(keys["ann"]))
    assert client.rules.load(statement.ref).digest == statement.digest
    client.rules.export(statement.ref, site.folder / "again")
    assert SignedRules.read(site.folder / "again").statement == statement
    with pytest.raises(Conflict, match="not empty"):
        client.rules.export(statement.ref, site.folder / "again")


def test_the_sdk_can_be_given_its_own_signers(origin, export, keys, tmp_path):
    ref = SignedRules.read(export).statement.ref
    (signers := tmp_path / "signers").write_text(listing(keys, bob="bob", cat="cat"))
    assert origin.client(allowed_signers=signers).rules.load(ref).size == 4
    strict = origin.client(allowed_signers=signers, quorum=2)
    draft = strict.rules.push("circle", CIRCLE_RULES).ref
    for attempt in (
        lambda: strict.rules.load(ref),
        lambda: strict.rules.load(draft, allow_draft=True),
        lambda: strict.jobs.train("handrail/Circle-v0", 10, rules=ref),
    ):
        with pytest.raises(NotApproved):
            attempt()


def test_a_revoked_key_stays_in_the_evidence_and_cannot_come_back_in_another_team(site, keys):
    client, signers = site.client(), site.write("signers", f"ann {public(keys['ann'])}")
    client.experts.add("ann", public(keys["ann"]))
    ref = client.rules.sign(client.rules.push("circle", CIRCLE_RULES), keys["ann"]).ref
    policy = client.policies.declare(signers, ref).id
    client.experts.revoke("ann", "Laptop stolen")
    with pytest.raises(Conflict, match="revoked in team default"):
        client.experts.add("ann", public(keys["ann"]), team="lab")
    client.audit.export(policy, site.folder / "evidence")
    (site.folder / "evidence/rules/signatures/._ann.sig").write_bytes(b"\0What macOS leaves in archives")
    said = site.text("audit", "verify", "evidence", "--allowed-signers", signers)
    assert "signed by: ann" in said and "Laptop stolen" in said
    assert "ann's key was revoked" in site.text("lineage", policy)


def test_a_signer_is_told_of_revoked_text_and_failing_examples(site, keys):
    client, text = site.client(), CIRCLE_RULES + "example x = 1, y = 0 then up\n"
    client.experts.add("ann", public(keys["ann"]))
    client.rules.revoke(client.rules.push("circle", text).ref, "unsafe")
    done = site.run("rules", "sign", client.rules.push("circle", text).ref, "--key", keys["ann"], typed="n\n")
    assert "revoked as circle@1 (unsafe)" in done.stderr and "warning, line 7" in done.stderr
