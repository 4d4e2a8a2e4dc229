"""A command line for every command of `sheen`."""


def command_lines(inputs):
    """By title. Each runs in the inputs' folder, beside which `write_models` has put the tiny models."""
    model = "--checkpoint ../sdxl --resolution 64"
    training = f"{model} --rank 4 --stage1-steps {inputs.count(2)} --stage2-steps {inputs.count(1)} --candidates 2"
    training += " --sampling-steps 2 --inversion-steps 10"
    control = f"--canny-controlnet ../control --tile-controlnet ../control --steps {inputs.count(3)}"
    look = f"--medium watercolor --size {inputs.side(320, 128)}"
    one_render = f"--views 1 --lights 1 --size {inputs.side(96, step=32)}"
    return {
        "prompts": "prompts patches",
        "spheres": "spheres",
        "demo": "demo",
        "embroider": "embroider photo.jpg logo.png -o preview.png",
        "score": "score results -r photo.jpg -d logo.png",
        "stitch": f"stitch logo.png --width-mm {inputs.side(80, 20, 1)}",
        "stitch, machine file": "stitch spiral.dst",
        "mockup": "mockup logo.png garment.jpg -o worn.png",
        "catalogue": "catalogue --photos photo.jpg sequins.jpg --logos logo.png",
        "tally": "tally survey.csv -o tally",
        "paint": f"paint logo.png -o painted.png {look}",
        "paint, mesh": f"paint meshes/ring.obj -o ring.png {look}",
        "dataset": f"dataset meshes -o set --exemplars sphere.png {one_render}",
        "train": f"train photo.jpg {training}",
        "embroider, checkpoint": f"embroider photo.jpg logo.png -o sampled.png {training} {control}",
        "train-controlnet": f"train-controlnet ../shapes -o run {model} --steps {inputs.count(2)} --batch-size 2",
    }


def write_models(folder):
    from harness import controlnet_runs, tiny_diffusers

    controlnet_runs.write_sdxl(folder / "sdxl")
    controlnet_runs.write_dataset(folder / "shapes", 10, 0)
    tiny_diffusers.controlnet(tiny_diffusers.unet()).save_pretrained(folder / "control")
