"""Language models, for the assistant and for the steps that ask one."""
