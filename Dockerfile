FROM python:3.11-slim

COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[server,agent]' \
    && useradd --create-home foldmem

USER foldmem
WORKDIR /home/foldmem
EXPOSE 8765
HEALTHCHECK --interval=10s CMD ["python", "-c", "import urllib.request as web; web.urlopen('http://127.0.0.1:8765/health')"]
CMD ["foldmem", "serve", "--host", "0.0.0.0"]
