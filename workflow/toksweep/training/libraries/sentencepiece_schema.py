"""The fields of SentencePiece's model file that toksweep sets, as a protobuf message.

SentencePiece ships generated code for the whole schema, but that code refuses any protobuf older
than the one that generated it, and so could not be installed beside many other packages.
"""

from typing import Any

from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message_factory import GetMessages

MODEL_TYPES = {"UNIGRAM": 1, "BPE": 2}
NORMAL, UNKNOWN, CONTROL, BYTE = 1, 2, 3, 6  # The types of pieces.

_ROLES = ("unk", "bos", "eos", "pad")
# Each message's fields, with their numbers in the file and their types.
_MESSAGES = {
    "Piece": {"piece": (1, "string"), "score": (2, "float"), "type": (3, "int32")},
    "Trainer": {
        "model_type": (3, "int32"),
        "vocab_size": (4, "int32"),
        "byte_fallback": (35, "bool"),
        **{f"{role}_id": (40 + n, "int32") for n, role in enumerate(_ROLES)},
        **{f"{role}_piece": (45 + n, "string") for n, role in enumerate(_ROLES)},
    },
    "Normalizer": {
        "name": (1, "string"),
        "precompiled_charsmap": (2, "bytes"),
        "add_dummy_prefix": (3, "bool"),
        "remove_extra_whitespaces": (4, "bool"),
        "escape_whitespaces": (5, "bool"),
    },
    "Model": {
        "pieces": (1, "Piece"),
        "trainer_spec": (2, "Trainer"),
        "normalizer_spec": (3, "Normalizer"),
        "denormalizer_spec": (5, "Normalizer"),
    },
}


def empty_model() -> Any:
    file = FileDescriptorProto(name="sentencepiece_model.proto")
    for message, fields in _MESSAGES.items():
        add_field = file.message_type.add(name=message).field.add
        for name, (number, kind) in fields.items():
            label = Field.LABEL_REPEATED if name == "pieces" else Field.LABEL_OPTIONAL
            field = add_field(name=name, number=number, label=label)
            if kind in _MESSAGES:
                field.type, field.type_name = Field.TYPE_MESSAGE, f".{kind}"
            else:
                field.type = Field.Type.Value(f"TYPE_{kind.upper()}")
    return GetMessages([file])["Model"]()
