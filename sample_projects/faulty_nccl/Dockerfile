FROM nvcr.io/nvidia/pytorch:24.02-py3

ENV TORCH_DISTRIBUTED_DEBUG=DETAIL

WORKDIR /app
COPY . .
ENTRYPOINT ["torchrun", "--nproc-per-node=8"]
