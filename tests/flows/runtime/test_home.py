"""One user on one host at a time opens a workspace's Prefect database."""

import os
import socket
import stat

import pytest

from mediastance.core.errors import UserError
from mediastance.core.storage.files import lock_path
from mediastance.flows.runtime.home import claim_home
from mediastance.flows.runtime.session import Server, find_server, publish_server_url, run_server


def use_host(monkeypatch, name):
    monkeypatch.setattr(socket, "gethostname", lambda: name)


def test_a_second_host_gets_its_own_database_only_while_the_first_has_the_main_one(tmp_path, monkeypatch):
    use_host(monkeypatch, "first")
    with claim_home(tmp_path) as (main_home, _):
        with claim_home(tmp_path) as (home, _):
            assert home == main_home
        use_host(monkeypatch, "second")
        with claim_home(tmp_path) as (home, _):
            assert home.path.name == f".prefect-{os.getuid()}@second"
    with claim_home(tmp_path) as (home, _):
        assert home.path == main_home.path == tmp_path / ".prefect"


def test_another_user_gets_a_separate_database(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "getuid", lambda: tmp_path.stat().st_uid + 1)
    with claim_home(tmp_path) as (home, _):
        assert home.path.name.startswith(".prefect-")


def test_the_loopback_url_of_another_host_is_not_used(tmp_path, monkeypatch):
    use_host(monkeypatch, "first")
    with claim_home(tmp_path) as (home, _), publish_server_url(server := Server(home, "http://127.0.0.1:1/api")):
        assert find_server(tmp_path) == server
        use_host(monkeypatch, "second")
        assert find_server(tmp_path) is None
    use_host(monkeypatch, "first")
    assert find_server(tmp_path) is None


def test_only_one_host_serves(tmp_path):
    with lock_path(tmp_path / "serve"), pytest.raises(UserError, match="already served by another"):
        run_server(tmp_path, port=0).__enter__()


def test_only_the_owner_can_read_the_password_even_in_an_older_workspace(tmp_path):
    (tmp_path / ".prefect").mkdir(mode=0o755)
    with claim_home(tmp_path) as (home, _):
        password = home.read_password()
        assert len(password) > 40 and home.read_password() == password
        assert [stat.S_IMODE(path.stat().st_mode) for path in (home.path, home.path / "password")] == [0o700, 0o600]
