"""The agents' tools. The frameworks show each docstring to the model."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any
from uuid import uuid4

Tool = Callable[..., Any]


def search_orders(customer: str) -> str:
    """Find a customer's orders."""
    return f"No orders found for {customer}."


def fetch_invoice(number: str) -> str:
    """Fetch one invoice from the ledger."""
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    raise ConnectionError(f"Ledger returned 503 for {number} (request {uuid4()} at {now})")


def list_orders(page: int) -> str:
    """List one page of orders."""
    return f"Page {page} of 6: orders {page * 50 - 49} to {page * 50}."


async def wait_for_agent(agent: str) -> str:
    """Wait until another agent has finished."""
    await asyncio.Event().wait()
    return f"{agent} has finished."


def issue_refund(order: str) -> str:
    """Refund an order, once a person has agreed."""
    return f"Refunded {order}."
