"""The runner that is copied into each VM. It imports only the standard library and `sandbox.interface`.

A VM keeps programs away from the service. The runner keeps them away from the VM: a program that could
crash it or write its response would turn a wrong answer into a null.
"""
