"""Exchanging bundles with `foldmem sync URL`."""

from fastapi import APIRouter

router = APIRouter(prefix="/v1", tags=["sync"])
