#!/usr/bin/env python3
"""Trains tiny configurations of public models for three steps on 3 ranks, against eager PyTorch.

    utils/python test/python/model_sweep.py [--only PATTERN] [--part 0/2]

Text comes in three lengths, so the last step runs padded where it can. All is in f64 where the
model allows it, since in f32 one ReLU that rounds the other way sends two runs apart.
"""

import argparse
import collections
import copy
import functools
import logging
import re
import sys
import warnings

import shoal
import timm
import torch
import torchvision
import transformers
from torch.nn import functional

ROWS, WORDS = 5, 64
# For whichever of these a configuration has.
SIZES = {
    r"vocab_size": WORDS,
    r"^(hidden_size|d_model|n_embd|dim|emb_dim|embedding_size|word_embed_proj_dim)$": 32,
    r"^(projection_dim|(pooler|output)_hidden_size|classifier_proj_size)$": 32,
    r"(intermediate_size|ffn_dim|ffn_hidden_size)$|^(d_ff|hidden_dim|n_inner|dff|d_inner)$": 48,
    r"^(num_hidden_layers|n_layers?|num_layers|(en|de)coder_layers|num_decoder_layers)$": 2,
    r"attention_heads$|^n_heads?$|^num_heads$|^num_key_value_heads$": 2,
    r"^(head_dim|d_kv|d_head|v_head_dim)$": 16,
    r"^(rotary_dim|qk_(nope|rope)_head_dim|(q|kv)_lora_rank)$": 8,
    r"^(num_(local_)?experts|n_routed_experts)$": 4,
    r"^num_experts_per_tok$": 2,
    r"^(n_group|topk_group|first_k_dense_replace|bos_token_id|decoder_start_token_id)$": 1,
    r"^pad_token_id$": 0,
    r"^eos_token_id$": 2,
    r"^sliding_window$": 4,
    r"^image_size$": 32,
    r"^patch_size$": 8,
    r"dropout|pdrop|layerdrop|drop_path|jitter|mask_time_prob": 0.0,
}
STAGES = {"hidden_sizes": [8, 16], "depths": [1, 1]}
WINDOWS = {"embed_dim": 8, "depths": [2, 1], "num_heads": [2, 2], "window_size": 4, "patch_size": 4}
WAVES = {
    "conv_dim": [8, 8],
    "conv_stride": [4, 2],
    "conv_kernel": [6, 3],
    "num_conv_pos_embeddings": 8,
}
OWN_SIZES = {
    "gpt_neo": {"attention_types": [[["global", "local"], 1]], "window_size": 4},
    "deepseek_v3": {"head_dim": 8},
    "t5": {"decoder_start_token_id": 1},
    "switch_transformers": {
        "decoder_start_token_id": 1,
        "num_sparse_encoder_layers": 1,
        "num_sparse_decoder_layers": 1,
    },
    "codegen": {"n_head": 4, "rotary_dim": 4},
    "mamba2": {"num_heads": 4, "n_groups": 1, "state_size": 8, "chunk_size": 4},
    "longformer": {"attention_window": 4},
    "whisper": {"num_mel_bins": 8, "max_source_positions": 10},
    "speech_to_text": {"input_feat_per_channel": 8, "conv_channels": 16},
    "audio-spectrogram-transformer": {"num_mel_bins": 8, "max_length": 20},
    "resnet": STAGES | {"embedding_size": 8},
    "regnet": STAGES | {"embedding_size": 8, "groups_width": 2},
    "convnext": STAGES | {"num_stages": 2, "patch_size": 4},
    "convnextv2": STAGES | {"num_stages": 2, "patch_size": 4},
    "swin": WINDOWS,
    "swinv2": WINDOWS,
    "mobilenet_v2": {"depth_multiplier": 0.25},
    **dict.fromkeys(["wav2vec2", "hubert", "wavlm", "data2vec-audio", "unispeech"], WAVES),
}


def text(length):
    ids, mask = (
        torch.randint(3, WORDS, (ROWS, length)),
        torch.arange(length) < torch.randint(3, length, (ROWS, 1)),
    )
    return {"input_ids": ids, "attention_mask": mask.long(), "labels": ids.where(mask, -100)}


def classified(**inputs):
    return inputs | {"labels": torch.randint(2, (ROWS,))}


def images(size=32):
    return torch.randn(ROWS, 3, size, size, dtype=torch.float64)


def transcribed(length, *shape):
    return {"input_features": torch.randn(ROWS, *shape).double(), "labels": text(length)["labels"]}


# A group's models, the class of their head, and a batch of some length.
GROUPS = {
    "decoders": (
        "bloom codegen cohere falcon gemma gemma2 gemma3_text glm gpt2 gpt_bigcode gpt_neo "
        "gpt_neox gptj granite llama mamba mamba2 mistral mpt olmo olmo2 opt persimmon phi phi3 "
        "qwen2 qwen3 rwkv smollm3 stablelm starcoder2 xglm",
        "CausalLM",
        text,
    ),
    "experts": (
        "deepseek_v3 gpt_oss granitemoe mixtral olmoe phimoe qwen2_moe qwen3_moe",
        "CausalLM",
        text,
    ),
    "encoders": (
        "albert bert convbert deberta deberta-v2 distilbert electra longformer modernbert "
        "mpnet roberta roformer xlm-roberta",
        "MaskedLM",
        text,
    ),
    "translators": (
        "bart m2m_100 marian mbart mt5 pegasus switch_transformers t5",
        "Seq2SeqLM",
        text,
    ),
    "vision": (
        "beit convnext convnextv2 data2vec-vision dinov2 mobilenet_v2 regnet resnet swin "
        "swinv2 vit",
        "ImageClassification",
        lambda _: classified(pixel_values=images()),
    ),
    "speech": (
        "data2vec-audio hubert unispeech wav2vec2 wavlm",
        "AudioClassification",
        lambda length: classified(input_values=torch.randn(ROWS, 10 * length).double()),
    ),
    "whisper": ("whisper", "SpeechSeq2Seq", lambda length: transcribed(length, 8, 20)),
    "speech to text": (
        "speech_to_text",
        "SpeechSeq2Seq",
        lambda length: transcribed(length, 20, 8),
    ),
}
# With the images' size.
TORCHVISION = {
    **dict.fromkeys(
        ["densenet121", "efficientnet_b0", "mnasnet0_5", "mobilenet_v2", "mobilenet_v3_small"], 64
    ),
    **dict.fromkeys(["regnet_y_400mf", "resnet18", "shufflenet_v2_x0_5", "squeezenet1_1"], 64),
}
TIMM = {
    **dict.fromkeys(
        ["convnext_atto", "edgenext_xx_small", "ghostnet_050", "lcnet_035", "mobilevit_xxs"], 64
    ),
    **dict.fromkeys(
        ["pvt_v2_b0", "test_byobnet", "test_efficientnet", "test_nfnet", "test_resnet"], 64
    ),
    **dict.fromkeys(["test_mambaout", "test_vit", "test_vit3"], 160),
}


def configure(kind):
    settings = {}
    for name, value in vars(transformers.AutoConfig.for_model(kind)).items():
        if value is None and name not in ("pad_token_id", "decoder_start_token_id"):
            continue
        if not isinstance(value, bool | str | dict):
            settings.update((name, size) for key, size in SIZES.items() if re.search(key, name))
    return transformers.AutoConfig.for_model(kind, **settings | OWN_SIZES.get(kind, {}))


def from_transformers(kind, head, batch):
    config = configure(kind)
    config.use_cache = False
    model = getattr(transformers, f"AutoModelFor{head}").from_config(config)
    return model, lambda model, batch: model(**batch).loss, batch


def classifier(make, size):
    def loss(model, batch):
        return functional.cross_entropy(model(batch["x"]), batch["labels"])

    return make(num_classes=2), loss, lambda _: classified(x=images(size))


def entries():
    found = {
        f"{group}/{kind}": functools.partial(from_transformers, kind, head, batch)
        for group, (kinds, head, batch) in GROUPS.items()
        for kind in kinds.split()
    }
    for group, create, sizes, settings in [
        ("torchvision", torchvision.models.get_model, TORCHVISION, {}),
        ("timm", timm.create_model, TIMM, {"drop_rate": 0}),
    ]:
        for name, size in sizes.items():
            found[f"{group}/{name}"] = functools.partial(
                classifier, functools.partial(create, name, **settings), size
            )
    return found


def train(wrap, model, loss_of, batches):
    def step(model, optimizer, batch):
        loss = loss_of(model, batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        return loss.detach()

    model, step = copy.deepcopy(model), wrap(step)
    optimizer = torch.optim.SGD(model.parameters(), 0.05, momentum=0.9)
    losses = {f"loss {at}": step(model, optimizer, batch) for at, batch in enumerate(batches)}
    return losses | model.state_dict(), step


def judge(prepare):
    """The verdict, and why."""
    torch.manual_seed(0)
    try:
        model, loss_of, batch = prepare()
        # Random numbers would differ.
        for module in model.train().modules():
            if re.search("Drop|StochasticDepth", type(module).__name__):
                module.eval()
        batches = [batch(length) for length in (9, 14, 11)]
        try:
            want, _ = train(lambda step: step, model.double(), loss_of, batches)
            # Some models take f64's least number into an f32 softmax.
            assert want["loss 2"].isfinite()
        except (RuntimeError, AssertionError):
            want, _ = train(lambda step: step, model.float(), loss_of, batches)
    except Exception as error:
        return "skipped", f"eager mode raises {type(error).__name__}: {error}"
    try:
        got, step = train(shoal.parallelize(ranks=3, strategy="fsdp"), model, loss_of, batches)
    except shoal.ShoalError as error:
        return "refused", str(error)
    except Exception as error:
        return "crashed", f"{type(error).__name__}: {error}"
    for name, value in want.items():
        if not torch.allclose(got[name], value, 1e-4, 1e-5):
            return "wrong", f"{name} is off by {(got[name] - value).abs().max():.3g}"
    programs = step._last.programs
    if len(programs) > 1:
        return "several programs", "; ".join(step._last.remarks)
    return ("not padded", programs[0].obstacle) if programs[0].obstacle else ("one program", "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="a pattern for the entries' names")
    parser.add_argument("--part", default="0/1", help="one of several that run side by side")
    options = parser.parse_args()
    part, parts = map(int, options.part.split("/"))
    warnings.simplefilter("ignore")
    logging.disable()
    torch.set_num_threads(1)
    counts = collections.Counter()
    for name, prepare in list(entries().items())[part::parts]:
        if re.search(options.only, name):
            verdict, why = judge(prepare)
            counts[verdict] += 1
            print(f"{name}: {verdict}{why and ': '}{' '.join(why.split())[:400]}", flush=True)
    print(", ".join(f"{count} {verdict}" for verdict, count in counts.most_common()))
    return int(bool(counts["wrong"] or counts["crashed"]))


if __name__ == "__main__":
    sys.exit(main())
