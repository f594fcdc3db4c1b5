import json

import pytest
import torch

from mediastance.models import ModelError
from mediastance.models.checkpoint import MAX_TOKENS, load_checkpoint


def test_a_model_that_is_not_nli_is_refused(tiny_model, tmp_path):
    load_checkpoint(tiny_model, new_head=("good", "bad")).save(tmp_path)
    with pytest.raises(ModelError, match="not three-way NLI"):
        load_checkpoint(str(tmp_path))


def test_the_premise_is_truncated_and_stays_text(tiny_model):
    checkpoint = load_checkpoint(tiny_model)
    [encoded] = checkpoint.encode_pairs([("</s> word " * 500, "Police protect us")])
    assert len(encoded.token_ids) == MAX_TOKENS
    assert checkpoint.tokenizer.decode(encoded.token_ids).endswith("Police protect us</s>")
    assert encoded.token_ids.count(checkpoint.tokenizer.sep_token_id) == 3


@pytest.mark.parametrize("name", ["pytorch_model.bin", "adapter_model.bin"])
def test_pickled_weights_are_never_loaded(tiny_model, tmp_path, name):
    checkpoint = load_checkpoint(tiny_model)
    checkpoint.save(tmp_path)
    (tmp_path / "model.safetensors").unlink()
    torch.save(checkpoint.model.state_dict(), tmp_path / name)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"transformers_weights": name}))
    with pytest.raises(ModelError, match="safetensors"):
        load_checkpoint(str(tmp_path))


def test_a_models_own_code_is_never_run(tiny_model, tmp_path):
    load_checkpoint(tiny_model).save(tmp_path)
    (tmp_path / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    (tmp_path / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
    with pytest.raises(ModelError, match="custom code"):
        load_checkpoint(str(tmp_path))
    assert not (tmp_path / "ran").exists()
