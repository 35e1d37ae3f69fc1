import os
import shutil
import sys

config = globals()["config"]
lit_config = globals()["lit_config"]

here = os.path.dirname(__file__)
sys.path.insert(0, here)
os.environ["PYTHONPATH"] = here  # for lit's worker processes
from jdl_format import JdlFormat  # noqa: E402
from sanitized_format import SanitizedFormat  # noqa: E402

build = os.path.abspath(lit_config.params.get("build", os.path.join(here, "../../build")))
tools = os.path.dirname(os.path.realpath(shutil.which("FileCheck-22")))

config.name = "jade"
config.suffixes = [".jdl", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = here
config.test_exec_root = os.path.join(build, "test")
config.test_format = JdlFormat(os.path.join(build, "bin/jadec"))
config.environment["PATH"] = os.pathsep.join([os.path.join(build, "bin"), tools, os.environ["PATH"]])
config.environment["JADE_CACHE"] = os.path.join(build, "test/cache")
config.environment["PYTHONPATH"] = os.path.join(here, "Inputs")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.substitutions.append(("%python", sys.executable))
config.substitutions.append(("%root", os.path.dirname(os.path.dirname(here))))
config.environment["LIT_PATH"] = os.pathsep.join(sys.path)
if "sanitize" in lit_config.params:
    config.test_format = SanitizedFormat(build, lit_config.params["sanitize"].split(","))
    config.available_features.add("sanitizers")
    config.substitutions.append(("%instrument", f"{sys.executable} {here}/../sanitize/instrument.py --build {build}"))
