"""Fine-tunes a language model with LoRA through Hugging Face's Trainer. It resumes on any ranks.

python train.py --ranks 2 --stop-after 10
python train.py --ranks 3
"""

import argparse
import inspect
from pathlib import Path
from typing import Any

import peft
import transformers
from shoal.integrations.transformers import Trainer  # In the place of transformers.Trainer.
from transformers.trainer_utils import get_last_checkpoint


class Stopper(transformers.TrainerCallback):
    def __init__(self, last_step: int | None) -> None:
        self.last_step = last_step

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        if state.global_step == self.last_step:
            control.should_save = control.should_training_stop = True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name, or a folder")
    parser.add_argument("--text", type=Path, help="by default, the manuals of a Python module")
    parser.add_argument("--output", type=Path, default=Path("lora-run"))
    parser.add_argument("--ranks", type=int, help="by default, one for each GPU or core")
    parser.add_argument("--steps", type=int, default=20)
    parser.add_argument("--stop-after", type=int, help="save and stop after this step")
    options = parser.parse_args()

    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    tokenizer.pad_token = tokenizer.eos_token
    manuals = (each.__doc__ or "" for _, each in inspect.getmembers(inspect, inspect.isfunction))
    text = options.text.read_text("utf-8") if options.text else "\n\n".join(manuals)
    paragraphs = [" ".join(each.split()) for each in text.split("\n\n") if len(each.split()) > 3]
    rows = [tokenizer(each, truncation=True, max_length=96) for each in paragraphs]

    transformers.set_seed(0)
    model = transformers.AutoModelForCausalLM.from_pretrained(options.model)
    model = peft.get_peft_model(model, peft.LoraConfig(task_type="CAUSAL_LM", r=8))
    arguments = transformers.TrainingArguments(
        options.output,
        max_steps=options.steps,
        per_device_train_batch_size=6,
        learning_rate=1e-3,
        warmup_steps=2,
        logging_steps=1,
        save_steps=10,
        disable_tqdm=True,
    )
    trainer = Trainer(
        model,
        arguments,
        # Each batch is as long as its longest row.
        data_collator=transformers.DataCollatorForLanguageModeling(tokenizer, mlm=False),
        train_dataset=rows,
        callbacks=[Stopper(options.stop_after)],
        ranks=options.ranks,
    )
    trainer.train(resume_from_checkpoint=get_last_checkpoint(options.output))
    trainer.save_model()
    print(f"{trainer.step.compile_count} compiles; the adapter is in {options.output}")


if __name__ == "__main__":
    main()
