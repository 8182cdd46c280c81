"""The shapes that tools/scaling measures, and what measures one."""
