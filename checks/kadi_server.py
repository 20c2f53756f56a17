"""A throwaway Kadi4Mat, with its own PostgreSQL and Redis, that only this machine can reach."""

import os
import secrets
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

USER = "maintainer"
ADD_USER = f"""
import os
from kadi.ext.db import db
from kadi.lib.api.models import PersonalToken
from kadi.modules.accounts.providers import LocalProvider
from kadi.wsgi import app

with app.app_context():
    identity = LocalProvider.register(
        displayname="Maintainer", username="{USER}", email="{USER}@example.org",
        password=os.environ["PASSWORD"],
    )
    PersonalToken.create(
        user=identity.user, name="check", token=os.environ["TOKEN"],
        scope="record.create record.read record.update user.read",
    )
    db.session.commit()
"""


@dataclass(frozen=True)
class Kadi:
    host: str
    password: str
    token: str


@contextmanager
def kadi4mat(venv):
    with TemporaryDirectory() as name, ExitStack() as servers:
        folder, port = Path(name), _free_port()
        kadi = Kadi(f"http://127.0.0.1:{port}", secrets.token_hex(), f"pat_{secrets.token_hex(24)}")
        redis = _start_redis(servers, folder)
        settings = {
            "SERVER_NAME": f"127.0.0.1:{port}",
            "SECRET_KEY": secrets.token_hex(),
            "SQLALCHEMY_DATABASE_URI": _start_postgres(servers, folder),
            "CELERY_BROKER_URL": f"redis+socket://{redis}",
            "RATELIMIT_STORAGE_URI": f"redis+unix://{redis}",
            "ELASTICSEARCH_HOSTS": None,
            "STORAGE_PATH": str(folder / "storage"),
            "MISC_UPLOADS_PATH": str(folder / "uploads"),
        }
        (folder / "kadi.cfg").write_text("".join(f"{k} = {v!r}\n" for k, v in settings.items()))
        env = os.environ | {"KADI_ENV": "development", "KADI_CONFIG_FILE": str(folder / "kadi.cfg")}
        subprocess.run([venv / "bin/kadi", "db", "init"], env=env, check=True)
        keys = {"PASSWORD": kadi.password, "TOKEN": kadi.token}
        subprocess.run([venv / "bin/python", "-c", ADD_USER], env=env | keys, check=True)
        serve = [venv / "bin/flask", "--app", "kadi.wsgi", "run", "--port", str(port)]
        _start(servers, serve, lambda: _listens(port), env=env)
        yield kadi


def _start_redis(servers, folder):
    address = folder / "redis.sock"
    command = ["redis-server", "--port", "0", "--unixsocket", address, "--save", ""]
    _start(servers, command, address.exists, cwd=folder)
    return address


def _start_postgres(servers, folder):
    programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
    owner = {"cwd": folder}
    if os.geteuid() == 0:  # PostgreSQL does not run as root.
        shutil.chown(folder, "postgres")
        owner["user"] = "postgres"
    create = [programs / "initdb", "-D", "db", "-U", "kadi", "-A", "trust", "-E", "UTF8"]
    subprocess.run(create, check=True, **owner)
    serve = [programs / "postgres", "-D", "db", "-h", "", "-k", folder]
    probe = [programs / "pg_isready", "-q", "-h", folder, "-U", "kadi", "-d", "postgres"]
    _start(servers, serve, lambda: subprocess.run(probe).returncode == 0, **owner)
    return f"postgresql://kadi@/postgres?host={folder}"


def _start(servers, command, is_ready, **options):
    process = servers.enter_context(subprocess.Popen(command, **options))
    servers.callback(process.terminate)
    deadline = time.monotonic() + 60
    while not is_ready():
        assert process.poll() is None and time.monotonic() < deadline, f"{command} did not start"
        time.sleep(0.2)


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
