import random
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from starlette.datastructures import Headers

from agentsteps.base.errors import ExplainedError
from agentsteps.base.loopback import is_local, listen
from agentsteps.lesson import catalog
from agentsteps.live_view import serve
from tests.live_view.conftest import AGENTS, until


def test_bad_requests_are_refused_and_leave_nothing_behind(view):
    status, detail = view.refusal("t", message="x" * 20_001)
    assert status == 413 and "20,000" in detail
    assert view.http.post("/threads/t/runs", json={"message": "x" * 2**21}).status_code == 413
    assert view.refusal("t", message=" \n")[0] == 422
    assert view.refusal("t", message=7)[0] == 422
    assert view.refusal("t")[0] == 409
    assert view.refusal("t", resume={})[0] == 409
    assert view.refusal("t", message="hello", runs_seen=1)[0] == 404  # as in a deleted thread
    assert view.refusal("a b", message="hello")[0] == 422
    assert view.refusal("t", message="hello", graph=f"{AGENTS}:agent")[0] == 404

    foreign = [{"Origin": "http://127.0.0.1:1"}, {"Origin": "null"}, {"Host": "elsewhere.test"}]
    for headers in foreign:
        response = view.http.post("/threads/t/runs", json={"message": "hello"}, headers=headers)
        assert response.status_code == 403
    assert view.get("/threads") == []


@pytest.mark.slow
def test_half_an_emoji_and_a_nul_do_not_break_a_thread(view):
    body = rb'{"message": "\ud83d \u0000 hi"}'
    response = view.http.post(
        "/threads/t/runs", content=body, headers={"Content-Type": "application/json"}
    )
    assert '"status": "done"' in response.text.splitlines()[-2]
    assert view.get("/threads/t")["title"].endswith("hi")


def test_only_this_computers_own_names_pass():
    chance = random.Random(0)
    parts = ["localhost", "127.0.0.1", ":8765", ".", "@", "evil.test", "/", ":", " "]
    passed = 0
    for _ in range(3000):
        host = "".join(chance.choices(parts, k=chance.randint(1, 3)))
        own = bool(re.fullmatch(r"(localhost|127\.0\.0\.1)(:(8765)?)?", host))
        assert is_local(Headers({"host": host}), "/") == own, host
        from_there = Headers({"host": "localhost:8765", "origin": f"http://{host}"})
        assert is_local(from_there, "/") == (host == "localhost:8765"), host
        passed += own
    assert passed


@pytest.mark.slow
def test_a_client_that_keeps_its_connection_does_not_keep_the_server(view):
    head = "POST /api/threads/t/runs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n"
    with socket.create_connection(("127.0.0.1", view.port)) as client:
        client.sendall(head.encode())
        until(lambda: view.server.server_state.tasks)
        view.server.should_exit = True
        until(lambda: not view.thread.is_alive())


def test_a_taken_port_is_explained():
    with listen(0) as taken, pytest.raises(ExplainedError, match="--port"):
        serve(None, taken.getsockname()[1], False, None)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_the_command_serves_docs_and_ctrl_c_ends_it_mid_run(tmp_path):
    (tmp_path / "mine.md").write_text("Zebra Ltd allows 77 requests per minute on its API plan.")
    command = [sys.executable, "-m", "agentsteps", "ui", f"{AGENTS}:agent", "--port", "0"]
    command += ["--no-browser", "--docs", str(tmp_path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as ui:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+", ui.stdout.readline())[0]
            http = httpx.Client(base_url=url, timeout=30)
            assert "default-src 'self'" in http.get("/").headers["Content-Security-Policy"]
            step6 = http.get("/api/graph?name=6").json()
            assert step6["docs"] == str(tmp_path) and "mine" in step6["questions"][0]
            question = catalog.load(catalog.find("6").path).QUESTIONS[0]
            asked = {"graph": "6", "message": question}
            assert "Zebra Ltd" in http.post("/api/threads/a/runs", json=asked).text

            with http.stream("POST", "/api/threads/b/runs", json={"message": "hang"}) as response:
                lines = response.iter_lines()
                next(line for line in lines if '"type": "tool"' in line)
                ui.send_signal(signal.SIGINT)
                assert '"status": "stopped"' in "".join(lines)
            printed = ui.communicate(timeout=30)[1]
            assert "Traceback" not in printed and printed.count("Model: ") == 1
            assert ui.returncode == 130
        finally:
            ui.kill()
