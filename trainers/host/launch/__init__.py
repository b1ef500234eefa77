"""Making a run and starting its host, in this process or a detached one."""
