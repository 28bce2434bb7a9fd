"""Pure computation over whole batches: arrays in, arrays out, and no clock, socket or database."""
