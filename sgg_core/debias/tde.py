"""Total direct effect (Tang et al. 2020). The model does the work, so nothing is fitted."""

from sgg_core.debias.method import Method

METHOD = Method(
    "tde",
    "TDE",
    "Subtracts the logits that the model gives when its objects are replaced by their training means.",
    None,
    readout="tde",
    needs="nothing",
)
