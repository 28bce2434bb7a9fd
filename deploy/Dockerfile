# From the top folder: docker build -f deploy/Dockerfile -t moodwatch .
FROM python:3.12-slim

# Kernels are compiled below for a processor that any x86-64 or Arm host can run, so containers start at once.
ENV NUMBA_CACHE_DIR=/var/cache/moodwatch NUMBA_CPU_NAME=generic MOODWATCH_DB=/data/moodwatch.db

COPY pyproject.toml README.md LICENSE NOTICE /src/
COPY analyzers /src/analyzers
COPY streamer /src/streamer
RUN pip install --no-cache-dir "/src[postgres]" \
    && rm -r /src \
    && useradd --uid 10001 --no-create-home moodwatch \
    && install -d -o moodwatch /data /var/cache/moodwatch

USER 10001
RUN moodwatch demo > /dev/null

WORKDIR /data
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["moodwatch"]
CMD ["--help"]
