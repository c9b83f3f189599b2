"""Clinical knowledge: the inputs, signs of impairment, findings, bands and next steps."""
