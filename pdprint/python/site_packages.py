"""Print where this Python looks for the packages under a prefix."""
import site
import sys
import sysconfig

prefix: str = sys.argv[1].rstrip("/")
searched: list[str] = [path for path in site.getsitepackages() if path.startswith(prefix + "/lib")]
print(searched[0] if searched else sysconfig.get_path("purelib", "posix_prefix", {"base": prefix}))
