"""Turns piglit's GLSL tests into ones that need no drawing: the colour goes to a storage buffer and is probed there.

The computation under test, its inputs and its expected values stay piglit's.
"""

import re

from piglit_tests import PIGLIT, install_piglit
from runner import BUILD
from runs import OWN_TESTS, Program, files_in

GENERATED = PIGLIT / "generated_tests/spec"
WRITTEN = PIGLIT / "tests/spec"
SOURCES = (
    ("single", GENERATED / "glsl-4.30/execution/built-in-functions", "cs-*"),
    ("double", GENERATED / "glsl-4.00/execution/built-in-functions", "fs-*"),
    ("double", GENERATED / "glsl-4.00/execution/conversion", "frag-*"),
    ("double", WRITTEN / "arb_gpu_shader_fp64/execution/built-in-functions", "fs-*"),
    ("bits", WRITTEN / "arb_gpu_shader5/execution/built-in-functions", "fs-*"),
    ("packing", GENERATED / "arb_shading_language_packing/execution/built-in-functions", "fs-*"),
)
# These need a rasteriser. Matrices and short vectors repeat what scalars and vectors of four cover.
NEEDS_DRAWING = re.compile(r"gl_FragCoord|interpolateAt|texture\w*\(|^\[vertex shader\]\n(?s:.*)^(flat )?out ", re.M)
REPEATS = re.compile(r"mat\d|vec[23]")
# The one program that dispatches nothing. It checks copies of unaligned bytes.
COPY_TEST = "copy/unaligned"

TEMPLATE = """[require]
GLSL >= 4.30

[compute shader]
#version 430
layout(local_size_x = 1) in;
layout(std430, binding = 0) buffer Result {{ vec4 result_colour; }};
{shader}
void main() {{
  under_test();
  result_colour = {colour};
}}

[test]
ssbo 0 16
{commands}
"""


def section(text: str, name: str) -> str:
    found = re.search(rf"^\[{name}\]\n(.*?)(?=^\[|\Z)", text, re.MULTILINE | re.DOTALL)
    return found.group(1) if found else ""


def adapt_command(line: str) -> list[str]:
    if re.match(r"draw |compute ", line):
        return [f"ssbo 0 subdata float {4 * channel} -1.0" for channel in range(4)] + ["compute 1 1 1"]
    if probe := re.search(r"probe (all |rect |)(rgba?)", line):
        coordinates = {"all ": 0, "": 2, "rect ": 4}[probe.group(1)]
        colour = re.findall(r"-?[\d.]+", line[probe.end():])[coordinates:][:len(probe.group(2))]
        return [f"probe ssbo float 0 {4 * channel} == {value}" for channel, value in enumerate(colour)]
    return [line] if line.startswith("uniform ") and not line.startswith("uniform int tex ") else []


def adapt(text: str) -> str:
    shader = section(text, "compute shader") or section(text, "fragment shader")
    shader = re.sub(r"^(#version|#extension|writeonly uniform image2D|layout\(local_size).*", "", shader, flags=re.M)
    shader = re.sub(r"imageStore\(tex, coord, (\w+)\)", r"gl_FragColor = \1", shader)
    shader = re.sub(r"\bvoid\s+main\b", "void under_test", shader)
    if output := re.search(r"^out vec4 (\w+);", shader, re.MULTILINE):
        shader, colour = shader.replace(output.group(0), f"vec4 {output.group(1)};"), output.group(1)
    else:
        shader, colour = "vec4 colour;\n" + shader.replace("gl_FragColor", "colour"), "colour"
    commands = [new for line in section(text, "test").splitlines() for new in adapt_command(line.strip())]
    if not any(command.startswith("probe") for command in commands):
        raise ValueError("a test has no probe")
    return TEMPLATE.format(shader=shader, colour=colour, commands="\n".join(commands))


def opengl_programs(driver: str) -> list[Program]:
    """Writes the adapted tests into the build folder."""
    install_piglit()
    files = files_in(OWN_TESTS / "opengl", ["*.shader_test"], "own")
    for group, folder, pattern in SOURCES:
        for original in sorted(folder.glob(pattern + ".shader_test")):
            text = original.read_text()
            if REPEATS.search(original.stem) or NEEDS_DRAWING.search(text):
                continue
            adapted = BUILD / "outside/opengl/adapted" / group / original.name
            adapted.parent.mkdir(parents=True, exist_ok=True)
            adapted.write_text(adapt(text))
            files.append((f"{group}/{original.stem}", str(adapted)))
    commands = [(name, [str(PIGLIT / "bin/shader_runner"), file]) for name, file in files]
    commands.append((COPY_TEST, [str(PIGLIT / "bin/copybuffersubdata")]))
    return [Program(driver, name, (*command, "-auto", "-fbo")) for name, command in commands]
