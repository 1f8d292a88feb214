<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-splinefit">
    <comment>SplineFit project</comment>
    <comment xml:lang="zh_CN">SplineFit 项目</comment>
    <sub-class-of type="application/zip"/>
    <icon name="splinefit"/>
    <glob pattern="*.splinefit"/>
  </mime-type>
</mime-info>
