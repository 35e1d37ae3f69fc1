"""drive.py CLIENT SHOP: runs the two programs against each kind of database."""

import contextlib
import os
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

import impostor
from harness import free_port
from postgres import PgBouncer, Postgres

HERE = Path(__file__).resolve().parent
CLIENT, SHOP = map(os.path.abspath, sys.argv[1:])
START_OVER = "DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT ALL ON SCHEMA public TO app"
os.environ["JADE_LEAK_CHECK"] = "1"


def run(*command, sql="", **variables):
    done = subprocess.run(
        command, input=sql, env={**os.environ, **variables}, capture_output=True, text=True, timeout=300)
    said = done.stdout + done.stderr
    assert done.returncode in (0, 1) and "leak: " not in said and "hunter2" not in said, done
    return said


def expect(said, words):
    assert words in said and said.count("\n") == 1, (said, words)


def start(command, url):
    return subprocess.Popen([CLIENT, command, url], stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def ask(client, sql):
    print(sql, file=client.stdin, flush=True)
    return client.stderr.readline()


def check_all(url, command="check", **variables):
    said = run(CLIENT, command, url, **variables)
    assert said == "", (url, said)


def check_kill(url, query):
    run(CLIENT, "ask", url, sql="CREATE TABLE written (n bigint)")
    with start("write", url) as writer:
        acknowledged = [writer.stderr.readline() for _ in range(100)]
        writer.kill()
        acknowledged += [line for line in writer.stderr if line.endswith("\n")]
    assert set(map(int, acknowledged)) <= set(map(int, query("SELECT n FROM written")))


def check_race_to_migrate(url, query):
    clients = [start("migrate", url) for _ in range(3)]
    for client in clients:
        expect(client.stderr.readline(), "open")
    for client in clients:
        client.stdin.close()
    for client in clients:
        assert (client.stderr.read(), client.wait()) == ("", 0)
    assert list(map(int, query("SELECT n FROM steps ORDER BY n"))) == [1, 2]


def check_sqlite():
    def query(sql):
        with contextlib.closing(sqlite3.connect("shared.db")) as connection:
            return [row[0] for row in connection.execute(sql)]

    check_all("sqlite:all.db")
    # If an endless query held the only worker, its time limit could not end it.
    check_all("sqlite::memory:", JADE_WORKERS="1")
    check_race_to_migrate("sqlite:shared.db", query)
    check_kill("sqlite:shared.db", query)
    assert query("PRAGMA journal_mode") == ["wal"]
    run(CLIENT, "ask", "sqlite:file:uri.db%3Fmode=memory")
    assert Path("file:uri.db?mode=memory").exists() and not Path("other.db").exists()
    Path("text.db").write_text("no database " * 100)
    expect(run(CLIENT, "ask", "sqlite:text.db"), "cannot open sqlite:text.db: file is not a database")
    expect(run(CLIENT, "ask", "sqlite:no/such.db"), "cannot open sqlite:no/such.db: No such file")


def check_old_sqlite_files():
    for application_id in (0, 7):
        name = f"old{application_id}.db"
        with contextlib.closing(sqlite3.connect(name)) as connection:
            connection.executescript((HERE / "version_0_1.sql").read_text())
            connection.execute(f"PRAGMA application_id = {application_id}")
        for _ in range(2):
            check_all(f"sqlite:{name}", "check-old")
    expect(run(CLIENT, "ask", "sqlite:old7.db", sql="PRAGMA application_id"), "[7]")


OLD_TIME = "2030-05-01T09:30:00.000000000Z"


def write(name, sql):
    with contextlib.closing(sqlite3.connect(name)) as connection:
        connection.create_function("unknown", 1, str, deterministic=True)
        connection.executescript(sql)


def check_later_writes_of_old_version():
    """What Jade 0.1 writes after the conversion, as after a rollback, is converted at the next open."""
    spellings = ["00:00Z", "00:01.5Z", "00:02.000Z", "00:03.1234Z", "00:04.000000010Z", "00:05Z/11:00:00Z"]
    rows = ", ".join(f"('2030-05-01T10:{rest}')" for rest in spellings)
    write("again.db", "PRAGMA journal_mode = WAL; CREATE TABLE t (at timestamp)")
    for insert in ["", f"INSERT INTO t VALUES ('{OLD_TIME}'), {rows}"]:
        write("again.db", insert)
        said = run(CLIENT, "ask", "sqlite:again.db", sql="SELECT substr(at, 11) FROM t ORDER BY at")
    times = " 09:30:00,  10:00:00,  10:00:01.500,  10:00:02,  10:00:03.123400,  10:00:04.000000010"
    expect(said, f"[{times}, T10:00:05Z/11:00:00Z]")


def check_texts_stay():
    """Only what Jade 0.1 may have written is taken for its times."""
    table = f"CREATE TABLE t (note text); INSERT INTO t VALUES ('{OLD_TIME}');"
    write("foreign.db", table)
    write("indexed.db", f"PRAGMA journal_mode = WAL; {table} CREATE INDEX i ON t (unknown(note))")
    run(CLIENT, "ask", "sqlite:named.db", sql="PRAGMA application_id = 7\n" + table.replace(";", "\n"))
    with contextlib.closing(sqlite3.connect("shared.db")) as migrated:
        write("restored.db", "\n".join(migrated.iterdump()) + table)
    for name in ["foreign", "indexed", "named", "restored"]:
        expect(run(CLIENT, "ask", f"sqlite:{name}.db", sql="SELECT note FROM t"), OLD_TIME)


def check_read_only_old_file():
    write("sealed.db", f"PRAGMA journal_mode = WAL; CREATE TABLE t (at timestamp); INSERT INTO t VALUES ('{OLD_TIME}')")
    # A later format for writing makes the file read-only, even for root.
    with open("sealed.db", "r+b") as file:
        file.seek(18)
        file.write(b"\3")
    before = Path("sealed.db").read_bytes()
    sql = "SELECT 'found' FROM t WHERE at = datetime('2030-05-01 09:30')"
    expect(run(CLIENT, "ask", "sqlite:sealed.db", sql=sql), "[found]")
    assert Path("sealed.db").read_bytes() == before


def check_logins(server):
    trusting = f"?sslrootcert={server.certificate}"
    for url, words in [
        (server.url(), "[false]"),
        (server.url("old:hunter2"), "[false]"),
        (server.url("clear:hunter2"), "[false]"),
        (server.url("sealed:hunter2", trusting + "&channel_binding=require"), "[true]"),
        (server.url("sealed:hunter2", "?sslmode=no-verify"), "[true]"),
        (server.url("sealed:hunter2", "?sslmode=require"), "`sslrootcert=PATH`"),
        (server.url("sealed:hunter2", trusting + "&channel_binding=disable"), "[true]"),
        (server.url(options="?connect_timeout=15&target_session_attrs=read-write&gssencmode=disable"), "[false]"),
        (server.url(options="?target_session_attrs=prefer-standby&pgbouncer=true"), "[false]"),
        (server.url(options="?target_session_attrs=standby"), "does not fit `target_session_attrs=standby`"),
        (server.url(options="?target_session_attrs=read-write&options=-cdefault_transaction_read_only=on"), "not fit"),
        (server.url().replace("@", f"@127.0.0.1:{free_port()},"), "[false]"),
        (server.url(options="?connect_timeout=soon"), "BadSettings"),
        (server.url("sealed:hunter2", trusting).replace("127.0.0.1", "localhost"), "certificate"),
        (server.url("old:hunter2", trusting + "&channel_binding=require"), "no channel binding"),
        (server.url("app:hunter2"), "Authentication: cannot open postgres://app@127.0.0.1"),
        (server.url("app"), "asks for a password"),
        (server.url("app:hunter2/x"), "BadSettings"),
        (server.url("app:hunter2", "?sslmode=prefer"), "BadSettings"),
    ]:
        expect(run(CLIENT, "ask", url, sql="SELECT ssl::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()"), words)


def check_connect_timeout():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgres://app@127.0.0.1:{silent.getsockname()[1]}?connect_timeout=1"
        # The pool's own `timeout` is longer than the test may take.
        expect(run(CLIENT, "check-patient", url), "timed out")


def check_password_spellings(server):
    """The server applies SASLprep when it stores a password, so it is the judge of ours."""
    passwords = [
        "cafe\u0301", "I\u00adX", "a\u00a0b\u200bc", "\u2168\ufb01\uff21", "\u1112\u1161\u11ab\uac00\u11a8",
        "q\u0307\u0323s\u0307\u0323", "\u212b\u0958", "\u0627\uff11\u0628", "\ufdfa",
        # These are prohibited, and so are used as they are.
        "\u0627\uff11", "\u0627\uff21\u0628", "e\u0301\U0001f600", "e\u0301\ue000", "e\u0340", "\u00ad",
    ]
    server.query("".join(f"CREATE USER u{n} IN ROLE spellings PASSWORD '{text}';" for n, text in enumerate(passwords)))
    for n, text in enumerate(passwords):
        expect(run(CLIENT, "ask", server.url(f"u{n}:{quote(text)}"), sql="SELECT current_user"), f"[u{n}]")


def check_keep_alive(server):
    with start("ask", server.url()) as client:
        port = int(ask(client, "SELECT inet_client_port()::text").strip("[]\n"))
        # The sixth field starts with the kind of the socket's timer, which is 2 for keep-alive.
        for _ in range(200):
            sockets = map(str.split, Path("/proc/net/tcp").read_text().splitlines())
            if any(fields[1].endswith(f":{port:04X}") and fields[5].startswith("02:") for fields in sockets):
                return
            time.sleep(0.05)
        raise AssertionError("the connection has no keep-alive timer")


def check_frozen_server(server):
    """If nobody can tell whether a write has happened, the error says so."""
    with start("ask-briefly", server.url()) as client:
        backend = int(ask(client, "SELECT pg_backend_pid()::text").strip("[]\n"))
        os.kill(backend, signal.SIGSTOP)
        try:
            expect(ask(client, "SELECT pg_backend_pid()::text"), "may or may not have taken effect")
        finally:
            os.kill(backend, signal.SIGCONT)


def check_migrated_start(server):
    """With nothing to apply, it is enough to read `jade_migrations`."""
    server.query("GRANT SELECT ON jade_migrations TO old")
    expect(run(CLIENT, "migrate", server.url("old:hunter2", "?options=-cdefault_transaction_read_only=on")), "open")


def check_restart(server):
    def expect_from_both(words):
        for client in (plain, encrypted):
            expect(ask(client, "SELECT 'answer'"), words)

    with start("ask", server.url()) as plain, start("ask", server.url(options="?sslmode=no-verify")) as encrypted:
        expect_from_both("[answer]")
        server.control("restart", "-m", "fast")
        expect_from_both("[answer]")
        server.control("stop", "-m", "fast")
        expect_from_both("Connection: ")
        server.control("start")
        expect_from_both("[answer]")


def check_impostors():
    for answers, words in impostor.SCRIPTS:
        with impostor.answering(answers) as port:
            expect(run(CLIENT, "ask", f"postgres://app:hunter2@127.0.0.1:{port}", sql="SELECT 1"), words)
    with impostor.answering([b"N"]) as port:
        expect(run(CLIENT, "ask", f"postgres://app@127.0.0.1:{port}?sslmode=verify-full"), "does not offer TLS")


def check_blueprint(server):
    assert [run(SHOP), run(SHOP)] == ["0\n1\n", "2\n3\n"]
    url = server.url("app", f"?sslrootcert={server.certificate}")
    assert run(SHOP, SHOP_URL=url, SHOP_PASSWORD="p@ss/wörd") == "0\n1\n"
    port = free_port()
    unreachable = run(SHOP, SHOP_URL=f"postgres://app:hunter2@127.0.0.1:{port}/shop")
    expect(unreachable, f"error: Main.api.db: cannot open postgres://app@127.0.0.1:{port}/shop")
    expect(run(SHOP, SHOP_URL="mysql://app:hunter2@127.0.0.1"), "in the setting SHOP_URL")
    Path("inner").mkdir()
    Path("inner/link.db").symlink_to("../shop.db")
    expect(run(SHOP, SHOP_URL="sqlite:inner/link.db"), "leads out of the folder")


with tempfile.TemporaryDirectory() as name:
    os.chdir(name)
    check_sqlite()
    check_old_sqlite_files()
    check_later_writes_of_old_version()
    check_texts_stay()
    check_read_only_old_file()
    check_impostors()
    check_connect_timeout()
    with Postgres() as postgres:
        check_race_to_migrate(postgres.url(), postgres.query)
        check_migrated_start(postgres)
        postgres.query("DROP TABLE steps, jade_migrations")
        check_all(postgres.url(options=f"?sslrootcert={postgres.certificate}"))
        postgres.query(START_OVER)
        with PgBouncer(postgres) as pooler:
            check_all(pooler.url(), "check-pooled")
        postgres.query(START_OVER)
        check_kill(postgres.url(), postgres.query)
        check_logins(postgres)
        check_password_spellings(postgres)
        check_keep_alive(postgres)
        check_frozen_server(postgres)
        check_restart(postgres)
        check_blueprint(postgres)
