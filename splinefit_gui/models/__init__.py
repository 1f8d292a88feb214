"""What a fit produces: plain data that predicts, differentiates and saves itself."""
