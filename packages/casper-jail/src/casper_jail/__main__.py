"""What `wrap` starts. Its arguments are a policy's record, and the command."""

import json
import sys

from casper_jail.command import run_or_refuse
from casper_jail.policy import Policy

sys.exit(run_or_refuse(Policy.from_record(json.loads(sys.argv[1])), sys.argv[2:]))
