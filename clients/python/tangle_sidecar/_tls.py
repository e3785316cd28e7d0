import os
import ssl
from dataclasses import dataclass
from typing import Self

type Path = str | os.PathLike[str]


def _path_of(given: Path | None, variable: str) -> str | None:
    found = (
        given
        or os.getenv(f"OTEL_EXPORTER_OTLP_TRACES_{variable}")
        or os.getenv(f"OTEL_EXPORTER_OTLP_{variable}")
    )
    return os.path.abspath(found) if found else None


@dataclass(frozen=True)
class TlsFiles:
    """PEM files, for an https:// endpoint."""

    ca: str | None
    cert: str | None
    key: str | None

    @classmethod
    def of(cls, ca: Path | None, cert: Path | None, key: Path | None) -> Self:
        """Each has the OTLP exporters' variable as its default."""
        return cls(
            _path_of(ca, "CERTIFICATE"),
            _path_of(cert, "CLIENT_CERTIFICATE"),
            _path_of(key, "CLIENT_KEY"),
        )

    def context(self) -> ssl.SSLContext:
        try:
            context = ssl.create_default_context(cafile=self.ca)
            if self.cert:
                # With no password at all, OpenSSL would ask for one on the terminal.
                context.load_cert_chain(self.cert, self.key, password="")
        except OSError as error:
            raise ValueError(f"ca_file, cert_file or key_file cannot be used: {error}") from None
        return context
