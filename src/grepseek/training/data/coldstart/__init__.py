"""Stage one of training: verified search trajectories to fine-tune on."""
