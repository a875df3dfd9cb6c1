import subprocess
import sys
import tomllib
import zipfile

import pytest

from harness import ROOT


def dependencies(folder):
    return set(tomllib.loads((folder / "pyproject.toml").read_text())["project"]["dependencies"])


def test_the_full_distribution_needs_all_that_the_client_does():
    client = dependencies(ROOT / "clients/python")
    assert client <= dependencies(ROOT)
    assert not any(name in str(client) for name in ("torch", "numba"))


@pytest.mark.parametrize(
    ("folder", "sources"),
    [(".", ["clients/python", "clients/web", "services"]), ("clients/python", ["clients/python"])],
)
def test_a_wheel_holds_every_file_of_its_packages(tmp_path, folder, sources):
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, ROOT / folder]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    files = ((source, path) for source in sources for path in (ROOT / source).glob("handrail*/**/*"))
    assert packed == {
        str(path.relative_to(ROOT / source))
        for source, path in files
        if path.is_file() and path.suffix != ".pyc"
    }


def test_the_committed_stubs_are_what_the_protos_generate(tmp_path):
    subprocess.run(["make", "-s", "stubs", f"STUBS={tmp_path}", f"VENV={sys.prefix}"], cwd=ROOT, check=True)

    def stubs(folder):
        return {path.name: path.read_text() for path in folder.glob("handrail/v1/*_pb2.py*")}

    assert stubs(tmp_path) == stubs(ROOT / "clients/python") != {}


def imported_by(site, *command):
    done = site.run(*command, variables={"PYTHONPROFILEIMPORTTIME": "1"})
    assert done.returncode == 0, done.stderr
    return {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}


def test_commands_import_only_what_they_need(site, keys):
    server_side = {
        "handrail_engine",
        "handrail_services",
        "torch",
        "numba",
        "sqlalchemy",
        "jinja2",
    }
    site.json("experts", "add", "ann", f"{keys['ann']}.pub")
    site.write("a.rules", "features x\nactions a, b\nif x > 0 then a\n")
    assert not imported_by(site, "--help") & (server_side | {"grpc", "numpy"})
    assert not imported_by(site, "rules", "list") & (server_side | {"numpy", "asyncssh"})
    assert not imported_by(site, "rules", "push", "a.rules") & server_side
    assert imported_by(site, "rules", "sign", "a@1", "--key", keys["ann"], "--yes") & (
        server_side | {"grpc"}
    ) == {"grpc"}
