"""Runs a command against nginx, whose ports it adds to the arguments. The current folder has the certificates."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path tmp; proxy_temp_path tmp; fastcgi_temp_path tmp; uwsgi_temp_path tmp; scgi_temp_path tmp;
    client_max_body_size 8m;
    keepalive_requests 5;
    root www;
    server {
        listen 127.0.0.1:PLAIN;
        listen 127.0.0.1:SECURE ssl;
        ssl_protocols TLSv1.2 TLSv1.3;
        ssl_certificate server.pem;
        ssl_certificate_key server.key;
        location = /which { return 200 $connection; }
        location = /tls { return 200 "$ssl_protocol $ssl_alpn_protocol [$ssl_server_name]"; }
        location = /up { return 301 https://localhost:SECURE/tls; }
        location = /down { return 302 http://127.0.0.1:PLAIN/which; }
        location /files/ { dav_methods PUT DELETE; }
        location /chunked/ { alias www/files/; ssi on; ssi_types *; }
    }
    server {
        listen 127.0.0.1:OLDER ssl;
        ssl_protocols TLSv1.2;
        ssl_certificate server.pem;
        ssl_certificate_key server.key;
        ssl_client_certificate root.pem;
        ssl_verify_client optional;
        location / { return 200 "$ssl_protocol $ssl_client_verify"; }
    }
}
"""

# A socket that is bound but does not listen keeps its port free for nginx.
reserved = [socket.socket() for _ in range(3)]
for holder in reserved:
    holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    holder.bind(("127.0.0.1", 0))
ports = [str(holder.getsockname()[1]) for holder in reserved]
for name, port in zip(["PLAIN", "SECURE", "OLDER"], ports):
    CONFIG = CONFIG.replace(name, port)
Path("nginx.conf").write_text(CONFIG)
Path("nginx.pid").unlink(missing_ok=True)
Path("www/files").mkdir(parents=True, exist_ok=True)
program = shutil.which("nginx") or "/usr/sbin/nginx"
nginx = subprocess.Popen([program, "-p", os.getcwd(), "-c", "nginx.conf", "-e", "nginx.log"])
try:
    # It writes that file once it listens.
    while not Path("nginx.pid").exists():
        assert nginx.poll() is None, Path("nginx.log").read_text()
        time.sleep(0.01)
    sys.exit(subprocess.run([*sys.argv[1:], *ports], timeout=200).returncode)
finally:
    nginx.kill()
    nginx.wait()
