# One image for every service and the workers. Build it from the repository's root.
FROM python:3.14-slim

# An index with CPU builds of torch makes the image several GB smaller.
ARG PIP_EXTRA_INDEX_URL
COPY pyproject.toml constraints.txt README.md /source/
COPY clients /source/clients
COPY services /source/services
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[postgres]" && rm -r /source

RUN useradd --create-home --uid 10001 handrail && install -d -o handrail /data
USER handrail
ENV HANDRAIL_HOME=/data
ENTRYPOINT ["handrail"]
