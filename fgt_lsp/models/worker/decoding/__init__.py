"""From a prompt to tokens: prefill, speculative decoding, sampling and the focus bias."""
