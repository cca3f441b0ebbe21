"""Writes what the reference implementation, PyTorch with Hugging Face's libraries, makes of some pairs.

    make_fixtures.py              writes tiny/, a model with random weights, and scores/tiny.json
    make_fixtures.py NAME DIR     writes scores/NAME.json for the model in DIR

It needs torch, transformers, sentencepiece and protobuf.
"""

import io
import json
import sys
import tempfile
import unicodedata
from pathlib import Path

import sentencepiece
import torch
from sentencepiece import sentencepiece_model_pb2
from tokenizers import Regex, Tokenizer, models, normalizers, pre_tokenizers, processors
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification

HERE = Path(__file__).parent
SPECIAL = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"]
REPORT = "The lid has a dent typical of a drop, and the base is dry. "
PAIRS = [
    ("The kettle's base has a dent typical of a drop.", "The kettle was dropped."),
    ("No sign of liquid was found inside.", "Water got into the device."),
    ("Order A-7: 1 x electric kettle, 59.90 paid on 2026-03-02.", "The parcel came late."),
    ("水壶底部有摔落造成的凹痕。", "水壶摔过。"),
    ("Das Gera\u0308t fiel; the café's façade, \u1112\u1161\u11ab", "Чайник уронили."),
    ("ＦＵＬＬ\u3000ｗｉｄｔｈ １２３， ﬁne ½ ｶﾞ…", "Ａ\u0301 ﬁ\u0301 \U0001f468\u200d\U0001f469 \U00013000\U00013001"),
    (" \t odd\u00a0 \u2003white\r\n\nspace\u200b \x00\x07 \u2581\u2581x \ufeff", "\u200b a\u00adb\u2028c\x85"),
    ("Fine. [SEP] It fell. [CLS][PAD] [UNK] [MASK]", "[SEP]"),
    ("", " "),
]


def write_scores(name: str, folder: Path, long_repeats: int) -> None:
    spec = json.loads((folder / "tokenizer.json").read_text())
    # Special tokens get names that no pair contains, so that "[SEP]" in a passage is split like other text.
    for entry in spec["model"]["vocab"]:
        if entry[0] in SPECIAL:
            entry[0] = "\U0010fffd" + entry[0]
    tokenizer = Tokenizer.from_str(json.dumps(spec | {"added_tokens": [], "truncation": None}))
    model = DebertaV2ForSequenceClassification.from_pretrained(folder, dtype=torch.float32).eval()
    lines = []
    for passage, statement in [*PAIRS, ("It was rinsed. " + REPORT * long_repeats, "It was washed by hand.")]:
        ids = tokenizer.encode(passage, statement).ids
        with torch.inference_mode():
            scores = model(torch.tensor([ids])).logits[0].softmax(0).tolist()
        labelled = {model.config.id2label[i]: round(score, 7) for i, score in enumerate(scores)}
        row = {"passage": passage, "statement": statement, "ids": ids} | labelled
        lines.append(json.dumps(row, separators=(",", ":")))
    (HERE / "scores").mkdir(exist_ok=True)
    (HERE / "scores" / f"{name}.json").write_text("[\n" + ",\n".join(lines) + "\n]\n")


def tiny_tokenizer() -> Tokenizer:
    # The real table of replacements takes 240 KB. This one has rules of each kind.
    rules = {
        c: unicodedata.normalize("NFKC", c) for c in [*"ＦＵＬＡｗｉｄｔｈ１２３，ﬁ½…\u00a0\u2003\u3000", "a\u0308"]
    }
    rules |= dict.fromkeys("\t\r\n\u200b\ufeff", " ") | {"\x07": ""}
    trained = io.BytesIO()
    with tempfile.NamedTemporaryFile("w") as table:
        for rule in rules.items():
            print(*(" ".join(f"{ord(c):X}" for c in side) for side in rule), sep="\t", file=table, flush=True)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([REPORT, *(text for pair in PAIRS[:5] + PAIRS[7:8] for text in pair)] * 3),
            model_writer=trained,
            vocab_size=160,
            hard_vocab_limit=False,
            normalization_rule_tsv=table.name,
            minloglevel=2,
        )
    proto = sentencepiece_model_pb2.ModelProto.FromString(trained.getvalue())
    pieces = [(name, 0.0) for name in SPECIAL] + [(p.piece, p.score) for p in proto.pieces if p.type == p.NORMAL]
    tokenizer = Tokenizer(models.Unigram(pieces, unk_id=3))
    tokenizer.add_special_tokens(SPECIAL)
    charsmap = normalizers.Precompiled(proto.normalizer_spec.precompiled_charsmap)
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Strip(), charsmap, normalizers.Replace(Regex(" {2,}"), " ")]
    )
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing(
        single="[CLS] $A [SEP]", pair="[CLS] $A [SEP] $B [SEP]", special_tokens=[("[CLS]", 1), ("[SEP]", 2)]
    )
    return tokenizer


def write_tiny(folder: Path) -> None:
    tokenizer = tiny_tokenizer()
    config = DebertaV2Config(
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=32,
        num_attention_heads=2,
        num_hidden_layers=3,
        intermediate_size=56,
        max_position_embeddings=160,
        position_buckets=32,
        relative_attention=True,
        share_att_key=True,
        position_biased_input=False,
        pos_att_type=["p2c", "c2p"],
        norm_rel_ebd="layer_norm",
        id2label={0: "neutral", 1: "contradiction", 2: "entailment"},
    )
    torch.manual_seed(1)
    model = DebertaV2ForSequenceClassification(config)
    # Wide weights, and no bias at zero, so that a mistake anywhere moves the scores.
    for name, weights in model.named_parameters():
        torch.nn.init.normal_(weights, mean=1 if name.endswith("LayerNorm.weight") else 0, std=0.25)
    model.half().save_pretrained(folder)
    tokenizer.save(str(folder / "tokenizer.json"), pretty=False)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        write_scores(sys.argv[1], Path(sys.argv[2]), long_repeats=12)
    else:
        write_tiny(HERE / "tiny")
        write_scores("tiny", HERE / "tiny", long_repeats=3)
