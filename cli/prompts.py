"""`sheen prompts`."""

import argparse

from ..lora_train.prompt_lists import LIST_NAMES, prompt_list


def register(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("list", choices=LIST_NAMES, help="The 20 test prompts, or the 10 for complementary data.")
    parser.add_argument("--plain", action="store_true", help="Without the style's words, for CLIP score.")
    parser.set_defaults(run=lambda options: print(*prompt_list(options.list, options.plain), sep="\n"))
