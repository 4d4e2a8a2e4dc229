"""`sheen prompts`."""

from ..lora_train.prompt_lists import LIST_NAMES, prompt_list
from .options import Commands


def register(commands: Commands) -> None:
    parser = commands.add_parser("prompts", help="Print one of EmoLoRA's prompt lists.")
    parser.add_argument("list", choices=LIST_NAMES, help="The 20 test prompts, or the 10 for complementary data.")
    parser.add_argument("--plain", action="store_true", help="Without the style's words, for CLIP score.")
    parser.set_defaults(run=lambda options: print(*prompt_list(options.list, options.plain), sep="\n"))
