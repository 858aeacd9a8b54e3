"""SFT and GRPO on one machine, with TRL."""
