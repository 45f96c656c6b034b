"""`python -m keenear`, which is how `accelerate launch -m` starts a run."""

from keenear.cli.main import main

main()
