# Build from the project's root: docker build -f deploy/Dockerfile -t skillstream:0.1.0 .
FROM python:3.11-slim-bookworm AS build
WORKDIR /source
RUN python -m venv /opt/skillstream
COPY requirements.lock ./
RUN /opt/skillstream/bin/pip install --no-cache-dir --require-hashes --requirement requirements.lock
COPY pyproject.toml README.md ./
COPY stream stream
RUN /opt/skillstream/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/skillstream /opt/skillstream
# Compiled code is cached under HOME, so only /tmp need be writable.
ENV PATH=/opt/skillstream/bin:$PATH \
    HOME=/tmp \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /tmp
EXPOSE 8765 9464
ENTRYPOINT ["skillstream"]
CMD ["worker"]
