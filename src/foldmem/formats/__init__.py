"""foldmem's own file formats: plain transcripts, exports, sync bundles and memory blocks."""
