"""The command line: arguments in, one library call, results out.

Commands import the library inside their functions, so that ``--help`` answers at once.
"""

import atexit
import gc
import io
import os
import sys
from typing import Any

import click

from medsift import __version__
from medsift.cli import console, corpus, mine, models, screening
from medsift.errors import MedsiftError, UsageError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        """Turn every failure that a user can mend into one line and an exit status."""
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except BrokenPipeError:
            # The reader, such as head, has what it wants; Python would complain again on exit.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            ctx.exit(1)
        except KeyboardInterrupt:
            # Drafts and transactions are undone by now. A normal exit would wait for threads still fitting.
            console.note("Stopped.")
            sys.stderr.flush()
            os._exit(130)
        except MemoryError:
            raise click.ClickException("out of memory; use fewer rows, or --jobs 1") from None
        except (MedsiftError, OSError) as error:
            console.note("Error: " + " ".join(str(error).splitlines()))
            ctx.exit(2 if isinstance(error, UsageError) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="medsift")
def main() -> None:
    """Fetch, label and classify PubMed abstracts, and export a disease's top risk factors.

    Start with: medsift mine stroke -o out
    """
    # Libraries and records are millions of objects that are never garbage; searching them is a fifth of a short run.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # On Windows a pipe would get the system's code page, which has no Greek letters.
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="replace")


for module in (mine, corpus, models, screening):
    for command in module.COMMANDS:
        main.add_command(command)
