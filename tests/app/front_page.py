"""Reading the list of problems."""

import re


def listed(client, **filters):
    """The slug in each row, in order."""
    return re.findall(r'class="about">\s*<a href="/problems/([\w-]+)', client.get("/", params=filters).text)
