"""Small models and data for the tests of Hugging Face's libraries."""

import peft
import torch
import transformers

SIZES = {
    "vocab_size": 32,
    "hidden_size": 16,
    "intermediate_size": 24,
    "num_attention_heads": 2,
    "num_key_value_heads": 1,
    "num_hidden_layers": 1,
    "pad_token_id": 0,
}


def make(kind="llama", head="CausalLM", seed=0, **more):
    torch.manual_seed(seed)
    config = transformers.AutoConfig.for_model(kind, **SIZES | more)
    return getattr(transformers, f"AutoModelFor{head}").from_config(config).train()


def with_lora(model, **more):
    torch.manual_seed(1)
    return peft.get_peft_model(model, peft.LoraConfig(target_modules=["q_proj", "v_proj"], **more))


def rows(count, lengths=(5, 12)):
    source = torch.Generator().manual_seed(count)
    sizes = torch.randint(*lengths, (count,), generator=source).tolist()
    return [{"input_ids": torch.randint(3, 32, (size,), generator=source)} for size in sizes]


def collate(rows):
    ids = torch.nn.utils.rnn.pad_sequence([row["input_ids"] for row in rows], batch_first=True)
    return {
        "input_ids": ids,
        "attention_mask": (ids > 0).long(),
        "labels": ids.where(ids > 0, -100),
    }


def fit(model, optimizer, batch):
    loss = model(**batch).loss
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss


def trainer(kind, model, folder, arguments=(), **more):
    settings = {
        "per_device_train_batch_size": 4,
        "per_device_eval_batch_size": 4,
        "num_train_epochs": 1,
        "learning_rate": 1e-2,
        "adam_epsilon": 1e-5,
        "warmup_steps": 1,
        "weight_decay": 0.1,
        "max_grad_norm": 0.5,
        "logging_steps": 1,
        "save_strategy": "no",
        "use_cpu": True,
        "report_to": [],
        "disable_tqdm": True,
    }
    arguments = transformers.TrainingArguments(str(folder), **settings | dict(arguments))
    data = {"train_dataset": rows(23, (8, 9)), "eval_dataset": rows(7), "data_collator": collate}
    return kind(model, arguments, **data | more)


def logged(trainer):
    keys = "loss", "grad_norm", "learning_rate", "eval_loss", "eval_sum"
    return [{key: each[key] for key in keys if key in each} for each in trainer.state.log_history]


def sum_of_predictions(found):
    return {"sum": float(found.predictions[found.label_ids >= 0].sum())}
