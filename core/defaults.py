"""Default model and data set names. This module has no imports, so that `--help` can show them quickly."""

DEFAULT_MODEL = "FacebookAI/roberta-large-mnli"
SMALL_MODEL = "cross-encoder/nli-MiniLM2-L6-H768"
TEACHER_MODEL = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
SNLI_BASE = "FacebookAI/roberta-large"
SNLI_DATA = "stanfordnlp/snli"
