# One image for the web app and for every kind of worker. The NVIDIA container toolkit mounts the driver.
FROM python:3.11-slim-bookworm

# Triton builds its launchers with gcc and the base image's Python headers. nvcc needs g++ and binutils.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends binutils g++ gcc libc6-dev libseccomp2 \
    && rm -rf /var/lib/apt/lists/*

ENV PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_ROOT_USER_ACTION=ignore

# nvcc, from NVIDIA's wheels for the CUDA release that torch uses, in the folder that a sandbox may read.
RUN pip install --no-deps --target /tmp/wheels \
        nvidia-cuda-cccl==13.0.85 \
        nvidia-cuda-crt==13.0.88 \
        nvidia-cuda-nvcc==13.0.88 \
        nvidia-cuda-runtime==13.0.96 \
        nvidia-nvvm==13.0.88 \
    && mv /tmp/wheels/nvidia/cu13 /usr/local/cuda \
    && ln -s lib /usr/local/cuda/lib64 \
    && rm -rf /tmp/wheels

# These gigabytes stay cached when only the source changes.
COPY constraints.txt /tmp/
RUN pip install --constraint /tmp/constraints.txt torch triton

RUN --mount=target=/source pip install --constraint /source/constraints.txt /source

# Any user id will do, so that each worker can have its own. Libraries that find no name for it read USER.
ENV USER=kernelgrade HOME=/tmp PYTHONUNBUFFERED=1 NVIDIA_DRIVER_CAPABILITIES=compute,utility
USER 10000:10000

EXPOSE 8000
CMD ["kernelgrade", "web", "--host", "0.0.0.0", "--port", "8000"]
