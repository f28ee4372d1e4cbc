"""Applications and templates, fetched at pinned versions. None of their code is run."""

import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

PACKAGES = (
    "npm:@lobehub/chat@1.143.3",
    "npm:@nextsparkjs/core@0.1.0-beta.191",
    "npm:@realtimex/email-automator@2.28.3",
    "npm:create-t3-app@7.40.0",
    "npm:@restnfeel/agentc-starter-kit@1.3.26",
    "pypi:calibreweb==0.6.27",
    "pypi:chainlit==2.12.0",
    "pypi:changedetection.io==0.60.10",
    "pypi:django-helpdesk==2.6.1",
    "pypi:langflow-base==1.13.0",
    "pypi:litellm-proxy-extras==0.4.110",
    "pypi:procrastinate==3.10.0",
    "pypi:chromadb==1.5.9",
    "pypi:kubiya-control-plane-api==1.0.2",
    "pypi:kurd==0.7.0",
    "pypi:mcp-service-registry==0.3.0",
    "pypi:opendiff==0.2.0",
    "pypi:openwandb==0.5.25",
)


def fetch(cache: Path, source: str) -> Path:
    folder = cache / source.replace(":", "-").replace("/", "-")
    if not folder.exists():
        partial = folder.with_name(folder.name + ".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(parents=True)
        registry, _, package = source.partition(":")
        wheel = ("--only-binary=:all:", "--no-deps", "--ignore-requires-python", "--quiet")
        pip = (sys.executable, "-m", "pip", "download", *wheel)
        command = ("npm", "pack", "--silent") if registry == "npm" else pip
        subprocess.run([*command, package], cwd=partial, check=True, stdout=subprocess.DEVNULL)
        for archive in list(partial.iterdir()):
            if archive.suffix == ".whl":
                with zipfile.ZipFile(archive) as zipped:
                    zipped.extractall(partial)
            else:
                with tarfile.open(archive) as tar:
                    tar.extractall(partial, filter="data")
            archive.unlink()
        partial.rename(folder)
    return folder / "package" if source.startswith("npm:") else folder
