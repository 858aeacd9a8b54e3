"""verl's trainer, as a program whose own Ray cluster sends nothing off the machine."""

import runpy

from grepseek.search import without_usage_process

if __name__ == "__main__":
    with without_usage_process():
        runpy.run_module("verl.trainer.main_ppo", run_name="__main__", alter_sys=True)
