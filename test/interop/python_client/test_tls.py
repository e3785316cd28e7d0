import subprocess
import threading
from pathlib import Path

import pytest
from tangle_sidecar import TangleCancelledError

GENERATOR = Path(__file__).parents[2] / "support/certificates.ts"
VARIABLES = {"ca_file": "CERTIFICATE", "cert_file": "CLIENT_CERTIFICATE", "key_file": "CLIENT_KEY"}


@pytest.mark.parametrize("is_mutual", [False, True])
@pytest.mark.parametrize("is_from_environment", [False, True])
def test_events_and_actions_go_over_tls(
    launch, connect, tmp_path, monkeypatch, is_mutual, is_from_environment
):
    subprocess.run(["node", GENERATOR, tmp_path], check=True)
    tls = {"cert_file": "server.crt", "key_file": "server.key"}
    files = {"ca_file": tmp_path / "ca.crt"}
    if is_mutual:
        tls["client_ca_file"] = "ca.crt"
        files |= {"cert_file": tmp_path / "client.crt", "key_file": tmp_path / "client.key"}
    any_port = {"endpoint": "127.0.0.1:0"}
    protocols = {"grpc": any_port, "http": any_port | {"tls": tls}}
    sidecar = launch(receivers={"otlp": {"protocols": protocols}}, auth={"token": "t"})
    if is_from_environment:
        for option in list(files):
            monkeypatch.setenv(f"OTEL_EXPORTER_OTLP_{VARIABLES[option]}", str(files.pop(option)))
    monitor = connect(f"https://{sidecar.addresses['http']}", token="t\n", **files)
    with pytest.raises(TangleCancelledError):
        monitor.waiting("w", "a", "a", lambda: threading.Event().wait(20))


@pytest.mark.parametrize("options", [{"token": "hush\nhush"}, {"cert_file": "hush"}])
def test_a_bad_credential_is_refused_and_not_quoted(connect, options):
    with pytest.raises(ValueError, match="token must be|cannot be used") as refusal:
        connect("https://127.0.0.1:1", **options)
    assert "hush" not in str(refusal.value)
