"""A random T5 with no tokenizer, which needs only torch and transformers to make."""

import torch
import transformers


def save_tiny_t5(folder, head_size=16):
    torch.manual_seed(0)
    sizes = {"d_model": 48, "d_kv": head_size, "d_ff": 96, "num_layers": 2, "num_heads": 2}
    config = transformers.T5Config(
        vocab_size=400, decoder_start_token_id=0, feed_forward_proj="gated-gelu", **sizes
    )
    model = transformers.T5ForConditionalGeneration(config)
    for stack in (model.encoder, model.decoder):  # so that wrong positions would show
        stack.block[0].layer[0].SelfAttention.relative_attention_bias.weight.data.normal_()
    model.save_pretrained(folder)
    return folder
